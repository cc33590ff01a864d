"""The types that tools of every framework take and return in these tests."""

import functools
from dataclasses import dataclass
from datetime import date
from enum import Enum

from pydantic import BaseModel, Field


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


class Address(BaseModel):
    zip_code: str = Field(alias="zipCode")
    country: str


class Order(BaseModel):
    id: int
    status: str


class Delivery(BaseModel):
    due: date
    speed: Speed


@dataclass
class Stock:
    sku: str
    left: int


@dataclass
class Session:
    customer: str


ANNA = {"customer": "anna"}
ORDER = {"id": 1, "status": "shipped"}
PARCEL = {"to": {"zipCode": "1011", "country": "NL"}, "speed": "fast", "day": "2027-01-04"}


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper
