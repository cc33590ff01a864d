"""What a Python tool returns, as JSON."""

import datetime as dt
import enum
import io
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pytest
from pydantic import BaseModel, Field

from mockdrift._traffic.jsonable import to_jsonable
from mockdrift._traffic.outages import Unreachable

MOMENT = dt.datetime(2027, 1, 4, 7, tzinfo=dt.timezone(dt.timedelta(hours=1)))


class Model(BaseModel):
    order_id: int = Field(alias="orderId")


class Payment(BaseModel):
    at: dt.datetime
    amount: Decimal


@dataclass
class Line:
    day: dt.date


class Colour(enum.Enum):
    RED = "red"


class Bare:
    def __init__(self):
        self.shown, self._hidden = 1, 2


@pytest.mark.parametrize(
    ("value", "like", "expected"),
    [
        (Model(orderId=1), None, {"order_id": 1}),
        (Model(orderId=1), {"orderId": 2}, {"orderId": 1}),
        (
            Payment(at=MOMENT, amount=Decimal("2.5")),
            {"at": "2026-01-01 00:00:00+00:00", "amount": 1.0},
            {"at": "2027-01-04 06:00:00+00:00", "amount": 2.5},
        ),
        ((Line(dt.date(2027, 1, 4)),), None, [{"day": "2027-01-04"}]),
        ({1: Colour.RED, None: {2, 1}}, None, {"1": "red", "null": [1, 2]}),
        ([Decimal("2.50"), Decimal(3)], None, [2.5, 3]),
        ({"a": Decimal("2.50")}, {"a": "1.00"}, {"a": "2.50"}),
        (MOMENT, None, "2027-01-04T06:00:00+00:00"),
        (MOMENT, "2026-01-01 00:00:00+00:00", "2027-01-04 06:00:00+00:00"),
        (MOMENT, 1.5, 1_799_042_400),
        ([b"a", io.BytesIO(b"b"), Path("c"), iter([1])], None, ["a", "b", "c", [1]]),
        (UUID(int=0), None, "00000000-0000-0000-0000-000000000000"),
        (Bare(), None, {"shown": 1}),
    ],
)
def test_a_value_is_written_as_its_recording_is(value, like, expected):
    assert to_jsonable(value, like) == expected


def test_a_value_that_holds_itself_is_refused():
    value = []
    value.append(value)

    with pytest.raises(Unreachable, match="nested deeper"):
        to_jsonable(value)
