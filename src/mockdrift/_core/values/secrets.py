"""How secrets and personal details are recognised, and the stand-ins that replace them.

A stand-in has the shape of its original, is the same each time, and can be told from a real value.
"""

import hashlib
import re
from collections.abc import Callable, Mapping
from functools import lru_cache

from mockdrift._core.values.regex import regex

_CREDENTIAL = regex(
    r"""-----BEGIN[ A-Z]{0,30}PRIVATE\ KEY-----[^-]*(?:-----END[ A-Z]{0,30}PRIVATE\ KEY-----)?
      | (?<![A-Za-z0-9])(?:
          (?:sk|rk|pk)[-_](?:(?:live|test|ant|proj)[-_][\w-]{8,}|(?=[\w-]{0,40}[\dA-Z])[\w-]{20,})
        | (?:gh[pousr]|github_pat|whsec|hf|npm|shpat|gsk)_(?=\w{0,40}[\dA-Z])\w{16,}
        | (?:glpat|xox[abeprs])-[\w-]{10,}
        | (?:AKIA|ASIA)[A-Z0-9]{16}\b
        | (?:AIza|ya29\.)[\w-]{30,}
        | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]* )
      | (?<=/bot)\d{6,12}:[\w-]{30,}
      | (?<=hooks\.slack\.com/services/)[\w/]+ | (?<=/api/webhooks/)\d+/[\w-]+
      | (?<=[Bb]earer\ )(?=[\w.~+/-]{0,40}[\d_])[\w.~+/-]{8,}=*
      | (?<=Basic\ )(?=[a-zA-Z]{0,40}[\d+/=])[A-Za-z0-9+/]{12,}=*""",
    re.VERBOSE,
)
_SECRET_NAME = (
    r"pass(?:word|wd|phrase|code)(?:_?hash)?|secret(?:_?(?:key|string|value|binary))?|credentials?"
    r"|(?:api|access|private|signing|encryption|subscription|license)[_-]?key|authorization|cookie"
    r"|token|cvv|cvc|ssn"
)
_SECRET_KEY = regex(
    rf"(?:{_SECRET_NAME})(?:(?<!token)s)?$|^(?:pwd|pin|securestring)$", re.IGNORECASE
)
_SECRET_VARIABLE = regex(
    r"(?i)token|secret|passw|credential|apikey|(?:^|_)(?:key|pat|auth|pass)(?:_|$)"
)
_HARMLESS_TOKEN = regex(
    r"""(?!.*(?i:(?:access|auth|refresh)[_-]?token))
        (?: (?i:next|page|continu[a-z]*|cursor|sync|idempot[a-z]*|request) (?:[_.-].*|[A-Z][a-z].*)?
          | (?i:client_?) )
        (?i:token)$""",
    re.VERBOSE,
)
"""For paging or idempotency. A `page_access_token` and a `pagerduty_token` are neither."""
_PHONE_KEY = regex(r"(?:phone|mobile|fax|msisdn)(?:_?(?:number|no))?s?$|^tel$", re.IGNORECASE)
_CARD_KEY = regex(r"(?:card|cc)(?:_?(?:number|num|no))?s?$|^pan$", re.IGNORECASE)
_REFERENCE_KEY = regex(r"(?i:(?:^|_)ids?$|sku|invoice|tracking|order|serial|^ref)|[a-z]I[dD]s?$")
_ASSIGNED = regex(
    rf"""(?: (?:{_SECRET_NAME}|signature|[?&]sig|[?&]key)=
           | (?:{_SECRET_NAME})["']\s?:\s?["']
           | (?:password|api[_ -]?key|secret|token):\ (?=\S{{0,40}}\d|\S{{8,80}}(?:\n|$))
           | <(?:\w+:)?\w{{0,20}}(?:{_SECRET_NAME})>
           | ://[^\s:/@]{{0,100}}:(?=[^\s/@]{{1,200}}@) )
        (?P<found>[^\s"'&;,@<]{{4,}})""",
    re.VERBOSE | re.IGNORECASE,
)
_EMAIL = regex(
    r"(?<![\w.+-])[\w.+-]{1,64}(?:@|%40)(?:[\w-]{1,63}\.){1,8}"
    r"(?!(?:png|jpe?g|gif|svg|webp|js|css)\b)[A-Za-z]{2,24}\b(?!:\w)"
)
_PHONE = regex(
    r"(?<![\w+.-])(?<!\d:)(?:\+\d{1,3}(?:[ -]?\(?\d\)?){7,13}"
    r"|(?i:(?<=phone: )|(?<=mobile: )|(?<=tel: ))\(?\d(?:[ ()-]{0,2}\d){6,13}"
    r"|(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4})(?![\w-]|\.\d)"
)
_CARD = regex(
    r"(?<![\w./-])(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|3[47]\d\d|6011|65\d\d)"
    r"(?:(?:[ .-]?\d{4}){3}|[ -]?\d{6}[ -]?\d{5})(?![\w-]|\.\d)"
)
OPAQUE = r"(?i:[\w-]*?(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{20}[\w-]*=*)"
"""A word that can only be a key or an id."""
_UUID = regex(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_DIGITS = regex(r"[\d ()+.-]*\d[\d ()+.-]*")

_MARK = "REDACTED"
_DOMAIN = "@redacted.invalid"
_UUID_MARK = "00000000-dead-4000-8000-"
_DIGIT_MARK = "99900"
_DATE = regex(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.,]+ ?(?:Z|UTC|GMT|[+-][\d:]{2,5})?)?")
_YEAR_MARK = "1111-"
_STAND_IN = regex(
    rf"{_MARK}[0-9a-f]{{6}}|{_DOMAIN}|{_UUID_MARK}|(?<![\w-]){_YEAR_MARK}\d\d-\d\d(?![\d-])"
    rf"|(?<![\w.]){'[ ().-]{0,2}'.join(_DIGIT_MARK)}(?:[ ().-]{{0,2}}\d){{5}}"
)


def holds_credential(text: str) -> bool:
    return bool(_CREDENTIAL.search(text))


@lru_cache(maxsize=2**12)
def is_secret_key(key: str) -> bool:
    """Whether a key's name says that its value is a credential. Paging tokens are not."""
    return bool(_SECRET_KEY.search(key)) and not _HARMLESS_TOKEN.search(key)


def is_secret_variable(name: str) -> bool:
    return bool(_SECRET_VARIABLE.search(name))


def secret_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that are named like a credential, and hold no mere word, path or address."""
    return {
        name: value.strip()
        for name, value in environment.items()
        if is_secret_variable(name)
        and re.fullmatch(r"(?![/~]|\w+://)(?:\S{12,}|(?=.*\d)\S{8,})", value.strip())
    }


def webhook_paths(environment: Mapping[str, str]) -> dict[str, str]:
    """The path in each variable that holds a webhook's URL, which is all that it takes to post."""
    return {
        name: url[1]
        for name, value in environment.items()
        if (url := re.fullmatch(r"https?://[^/?#]+/([^?#]{12,}?)/?(?:[?#].*)?", value.strip()))
        and ("hook" in name.lower() or holds_credential(value[: url.end(1)]))
    }


def is_private(key: str, text: str) -> bool:
    """Whether the whole of a value must go because of the key that holds it."""
    if is_secret_key(key):
        # A short "token" is a word of a text or a coin, and an "authorization" may be "approved".
        verdict = key.lower() == "authorization" and text.isalpha() and len(text) < 10
        return not verdict and (len(text) >= 8 or not key.lower().endswith("token"))
    numbered = _PHONE_KEY.search(key) or _CARD_KEY.search(key)
    return bool(numbered and _DIGITS.fullmatch(text) and sum(map(str.isdigit, text)) >= 7)


def is_reference(key: str, text: str) -> bool:
    """Whether digits that could pass for a card or phone number are, by their key, an id."""
    return bool(_DIGITS.fullmatch(text) and text[0] != "+" and _REFERENCE_KEY.search(key))


def is_stand_in(text: str) -> bool:
    """Whether text is, or holds, a stand-in."""
    return bool(_STAND_IN.search(text))


def stand_in(text: str) -> str:
    """The replacement for a whole value. A stand-in stands for itself."""
    if not text or _STAND_IN.match(text.lstrip("+(")) or text.endswith(_DOMAIN):
        return text
    noise = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    if _EMAIL.fullmatch(text):
        return f"user-{noise[:8]}{_DOMAIN}"
    if _UUID.fullmatch(text):
        return _UUID_MARK + noise[:12]
    if _DATE.fullmatch(text):
        month, day = divmod(int(noise, 16) % (12 * 28), 28)
        return f"{_YEAR_MARK}{month + 1:02}-{day + 1:02}{text[10:]}"
    if _DIGITS.fullmatch(text):
        # Ten digits at least: fewer could not be told from an ordinary number.
        padded = text + "0" * (10 - sum(map(str.isdigit, text)))
        digits = iter(_DIGIT_MARK + str(int(noise, 16)) * len(padded))
        return re.sub(r"\d", lambda _: next(digits), padded)
    return _MARK + noise[: max(6, min(len(text) - len(_MARK), 32))]


def scrub_credentials(text: str, replace: Callable[[str], str] = stand_in) -> str:
    text = _CREDENTIAL.sub(lambda match: replace(match[0]), text)
    return _ASSIGNED.sub(lambda m: m[0].removesuffix(m["found"]) + replace(m["found"]), text)


def scrub(text: str, replace: Callable[[str], str]) -> str:
    """The text with `replace` applied to each credential, address, phone and card number in it."""
    text = _EMAIL.sub(lambda match: replace(match[0]), scrub_credentials(text, replace))
    text = _CARD.sub(lambda match: replace(match[0]) if _passes_luhn(match[0]) else match[0], text)
    return _PHONE.sub(lambda match: replace(match[0]), text)


def find_private(text: str) -> list[str]:
    """The parts of a text that `scrub` would replace."""
    found = []

    def note(part: str) -> str:
        found.append(part)
        return part

    scrub(text, note)
    return found


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
