"""The shop's HTTP API."""

import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

ORDERS = {
    1001: {
        "order_id": 1001,
        "customer_id": "c-17",
        "status": "shipped",
        "placed_at": "2026-11-02T09:14:00Z",
        "items": [{"sku": "kettle", "quantity": 1, "price": 42.5}],
        "parcel": "P-5521",
    },
    1002: {
        "order_id": 1002,
        "customer_id": "c-17",
        "status": "packing",
        "placed_at": "2026-11-20T17:40:00Z",
        "items": [
            {"sku": "mug", "quantity": 2, "price": 8.5},
            {"sku": "teapot", "quantity": 1, "price": 27.0},
        ],
    },
}
SCANS = [
    ("accepted", {"place": "Leipzig"}),
    ("scan", {"place": "Hanover", "hours_since": 20}),
    ("scan", {"place": "Hamburg", "hours_since": 3}),
    ("estimate", {"date": "2026-11-05"}),
]


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        match url.path.strip("/").split("/"):
            case ["orders"]:
                customer = parse_qs(url.query)["customer_id"][0]
                own = [order for order in ORDERS.values() if order["customer_id"] == customer]
                self.reply(200, [{key: o[key] for key in ("order_id", "status")} for o in own])
            case ["orders", number] if int(number) in ORDERS:
                self.reply(200, ORDERS[int(number)])
            case ["parcels", _, "events"]:
                events = (f"event: {name}\ndata: {json.dumps(data)}\n\n" for name, data in SCANS)
                self.send(200, "text/event-stream", ": keep-alive\n\n".join(events))
            case _:
                self.reply(404, {"code": "not_found", "message": "There is no such order."})

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.reply(201, {"refund_id": "r-301", "order_id": asked["order_id"], "state": "accepted"})

    def do_DELETE(self):
        self.reply(200, {"refund_id": self.path.rpartition("/")[2], "state": "withdrawn"})

    def reply(self, status, body):
        self.send(status, "application/json", json.dumps(body))

    def send(self, status, content_type, text):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
