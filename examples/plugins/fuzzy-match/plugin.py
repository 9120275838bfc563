"""Matches messy names to a reference list."""

import re
import unicodedata
from dataclasses import dataclass
from dataclasses import field as option
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Annotated

from samovar import ConfigError, Field, Plan, ReadPath, Row, RowError, Setup, Transform, open_text

REMEMBERED_NAMES = 100_000


@dataclass
class FuzzyMatch(Transform):
    """Adds `match`, the reference name most like a field's value, and `score`, from 0 to 1.

    Letter case, accents, punctuation and word order do not count. Both fields are null where
    nothing scores `threshold`. A value that is equally like two names is rejected.
    """

    field: Annotated[str, "The field that holds the messy name."]
    reference: Annotated[ReadPath, "A UTF-8 file with a name on each line."]
    threshold: Annotated[float, "The lowest score that is a match.", {"minimum": 0, "maximum": 1}] = 0.8
    ignore: Annotated[list[str], "Words that do not count, such as `Ltd`."] = option(default_factory=list)

    def plan(self, setup: Setup) -> Plan:
        return Plan(
            reads=[setup.field(self.field, "/field", "string")],
            produces=[Field("match", "string"), Field("score", "number")],
            stateless=True,
        )

    def start(self) -> None:
        self.ignored = set(words(" ".join(self.ignore)))
        self.names: dict[str, list[str]] = {}
        with open_text(self.reference, encoding="utf-8-sig") as file:
            for name in dict.fromkeys(map(str.strip, file)):
                if key := self.key(name):
                    self.names.setdefault(key, []).append(name)
        if not self.names:
            raise ConfigError("/reference", f"`{self.reference}` holds no names")
        self.closest = lru_cache(REMEMBERED_NAMES)(self.search)

    def row(self, name: str | None) -> Row:
        score, matches = self.closest(self.key(name or ""))
        if not matches:
            return None, None
        if name in matches:
            return name, 1
        if len(matches) > 1:
            message = f'"{name}" is as like "{matches[0]}" as "{matches[1]}"'
            raise RowError(self.field, message, code="ambiguous")
        return matches[0], round(score, 3)

    def key(self, name: str) -> str:
        return " ".join(sorted(word for word in words(name) if word not in self.ignored))

    def search(self, key: str) -> tuple[float, list[str]]:
        """The best score, and every name that has it."""
        if not key or key in self.names:
            return 1, self.names.get(key, [])
        best, matches = self.threshold, []
        matcher = SequenceMatcher(b=key, autojunk=False)
        for candidate, names in self.names.items():
            matcher.set_seq1(candidate)
            # Two upper bounds, each far cheaper than the next.
            if matcher.real_quick_ratio() < best or matcher.quick_ratio() < best:
                continue
            score = matcher.ratio()
            if score > best:
                best, matches = score, names
            elif score == best:
                matches = matches + names
        return best, matches


def words(text: str) -> list[str]:
    """In lower case, without accents. Dots and apostrophes do not split: `S.A.` is `sa`."""
    plain = re.sub("[\u0300-\u036f.'\u2019]", "", unicodedata.normalize("NFKD", text.casefold()))
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain).split()


STEPS = {"fuzzy-match": FuzzyMatch}
