"""Detect the columns that hold personal data, so that no record or bundle holds their values."""

import re

import polars as pl

FEW_VALUES = 12
"""A column with no more than these holds kinds of thing, whatever its name: `card` may be debit or credit."""
MANY_VALUES = 50
"""A column with more could have one for each customer."""
SHORT_CODE = 4
"""Values of up to this many characters are codes, such as countries and merchant categories."""
WITHHELD = "(withheld)"

_DETAIL = r"\S@\S|(?:\d[ ()./-]{0,2}){9,}|^\d{1,3}(?:\.\d{1,3}){3}$|^(?:[0-9a-fA-F]{0,4}:){3,}[0-9a-fA-F]*$"
_EMAIL = r"[\w.+-]@[\w-]+\.[A-Za-z]"
_CARD = r"^(?:[2-6][0-9]{15}|3[47][0-9]{13})$"
_IBAN = r"^[A-Z]{2}[0-9]{2}[A-Z0-9]{4}[0-9]{7}[A-Z0-9]{0,19}$"
_RANGE = r"^\d+00\s*-\s*\d+(?:00|99)$|^\d+01\s*-\s*\d+00$"
_PERSON = (
    "account|acct|applicant|borrower|card|cardholder|cc|client|cust|customer|debtor|device|holder|member|"
    "obligor|owner|passport|payee|payer|person|user"
)
_PERSONAL_NAME = re.compile(
    rf"^(?:{_PERSON}|name)$"
    rf"|(?:^|_)(?:{_PERSON}|first|last|full|given|family|sur|maiden)_?name$"
    rf"|(?:^|_)(?:{_PERSON}|national|tax)_?(?:id|no|nr|num|number|key|ref|token|hash)$"
    r"|(?:^|_)(?:e_?mail|phone|telephone|mobile|msisdn|iban|pan|ssn|ip|address|street|dob|birth_?date)"
    r"(?:_?(?:no|nr|num|number|address|addr))?$"
)


def has_personal_name(column: str) -> bool:
    """Whether a column is named as customers' details are.

    >>> [has_personal_name(name) for name in ("customerName", "Card No", "merchant_name", "card_limit")]
    [True, True, False, False]
    """
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column)
    return bool(_PERSONAL_NAME.search("_".join(words).lower()))


def look_personal(values: pl.Series) -> pl.Series:
    """Mark the texts that are written like an email or IP address, or a card, account or phone number.

    >>> look_personal(pl.Series(["ann@example.org", "+44 20 7946 0000", "5411", "10000-19999"])).to_list()
    [True, True, False, False]
    """
    return (values.str.contains(_DETAIL) & ~values.str.contains(_RANGE)).fill_null(False)


def are_contact_or_card(values: pl.Series) -> pl.Series:
    """Mark the texts that hold an email address, or are an IBAN or a card number with a valid check digit.

    This is stricter than `look_personal`, for values that a user has asked to see, such as merchants' ids.

    >>> are_contact_or_card(pl.Series(["ann@example.org", "4111 1111 1111 1111", "123456789012"])).to_list()
    [True, True, False]
    """
    compact = values.str.replace_all("[ -]", "")
    cards = [number for number in compact.filter(compact.str.contains(_CARD)) if _passes_luhn(number)]
    marks = values.str.contains(_EMAIL) | compact.str.contains(_IBAN) | compact.is_in(cards)
    return marks.fill_null(False)


def _passes_luhn(number: str) -> bool:
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(number)))
    return sum(value // 10 + value % 10 for value in doubled) % 10 == 0


def may_be_personal(values: pl.Series, distinct: int) -> pl.Series:
    """Mark what `look_personal` does and, if `distinct` is large, every text that is not a short code."""
    long = (values.str.len_chars() > SHORT_CODE).fill_null(False)
    return look_personal(values) | (long & (distinct > MANY_VALUES))
