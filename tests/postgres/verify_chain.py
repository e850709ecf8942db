"""Verifies a default chain by "What is hashed" in docs/reference/hashing.md, and shares no code with the package.

Reads the payloads of one key's jobs, in order, one JSON text to a line. The arguments are the chain's `by`.
Prints how many links are good, and the seq of the first bad one or null.
"""

import hashlib
import json
import sys
from decimal import Decimal

DRAFT_FIELDS = ["series", "key", "period", "number", "text", "date", "issuedAt", "ref", "extras"]


def number(value):
    if value == 0:
        return "0"
    shortest = Decimal(repr(value)).normalize()
    return format(shortest, "f" if abs(value) >= 1e-6 else "e")


def canonical(value):
    if isinstance(value, dict):
        names = sorted(value, key=lambda name: name.encode("utf-16-be"))
        return "{" + ",".join(f"{canonical(name)}:{canonical(value[name])}" for name in names) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(canonical, value)) + "]"
    if isinstance(value, float):
        return number(value)
    return json.dumps(value, ensure_ascii=False)


def pick(fields, names):
    return {name: fields[name] for name in names if name in fields}


def entry_and_value(payload, by):
    if "kind" in payload:
        return pick(payload, ["key", "seq", "at", "kind", "doc", "data"]), payload["value"]
    voided = payload["voided"]
    link = (voided or payload)["link"]
    entry = {"key": pick(payload["key"], by), "doc": pick(payload, DRAFT_FIELDS), **pick(link, ["seq", "at"])}
    if voided:
        entry.update(kind="void", reason=voided["reason"])
    else:
        entry.update(kind="issue", **pick(payload, ["data"]))
    return entry, link["value"]


def verify(lines, by):
    previous, good = None, 0
    for line in lines:
        entry, value = entry_and_value(json.loads(line), by)
        text = canonical({**entry, "previous": previous})
        if hashlib.sha256(text.encode("utf-8")).hexdigest() != value:
            return [good, entry["seq"]]
        previous, good = value, good + 1
    return [good, None]


print(json.dumps(verify(sys.stdin.buffer, sys.argv[1:])))
