"""A command line tool: `python quote.py COUNTRY` prints what shipping there costs."""

import json
import sys

RATES = {"DE": (4.9, 2), "FR": (8.9, 4)}

if __name__ == "__main__":
    country = sys.argv[1]
    if country not in RATES:
        sys.exit(f"We do not ship to {country}.")
    price, days = RATES[country]
    print(json.dumps({"country": country, "price": price, "days": days}))
