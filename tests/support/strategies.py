"""JSON in which keys and values recur, so that shapes meet."""

import json

from hypothesis import strategies as st

KEYS = st.sampled_from(
    ["a", "b", "id", "type", "error", "children", "odd key", "1041", 'q"\\', "é"]
)
SCALARS = st.sampled_from(
    [
        *(None, True, False, 0, 1, 100, 2.5, 250, 1_799_042_400, 1_799_042_400_000, 2**70),
        *("", "text", "image", "IMAGE", "12", "2027-01-04", "2027-01-04T06:00:00Z", "Error: no"),
        "Wind: 5\nRain: 3",
    ]
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(KEYS, inner, max_size=4)
        | st.dictionaries(KEYS, inner, max_size=2).map(json.dumps)
    ),
    max_leaves=10,
)
RESULTS = st.lists(VALUES, min_size=1, max_size=5)
