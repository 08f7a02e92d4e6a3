"""Text sorts as in R."""
# ruff: noqa: RUF001

import string
import unicodedata

import numpy as np
import pytest

from rnnport.r import collation

ALPHABETS = {
    "ascii": string.printable,
    "near ties": "aAbB1 _-.\xa0\xad\u200b\x01",
    "accents": "aAáÁàâäåæÆeEéèoOøöœsSßẞłlL·ıİiﬁ²½\u0301\u0308\u0323",
    "cyrillic and greek": "иИйЙеёЁіїяαάΑσςΣ\u0306\u0323\u0301\u0334",
    "arabic and hebrew": "اأإآويءبאבש٣\u0653\u0654\u0655\u064e\u05b8",
    "indic and thai": "कखाि्\u093cকোৌாொெเแกขา\u0e48\u0e33\u0e4d\u0e2d",
    "east asian": "あアぁァかがカーゝ한글가각\u1100\u1161\u11a8中文一丁龍㐀𠀀",
    "symbols": "$€£¥%+−<=>≠©™°µ–—‘’“”…😀👍🏽\ufe0f\u200d\ue000\ufffd",
}


TABLE_ICU = "78."
COMMON = set("".join(ALPHABETS.values())) - set("‘’“”")


def is_settled(word):
    """ICU 72 and 78 part on quotation marks, and on 4,000 rarer characters from U+05F3 on."""
    return all(letter < "\u05f3" or letter in COMMON for letter in word)


def assert_sorted_as_in_r(R, words):
    from rpy2.robjects import StrVector

    if not R("extSoftVersion()[['ICU']]")[0].startswith(TABLE_ICU):
        words = list(filter(is_settled, words))
    order = R("function(x) order(x, method = 'shell')")(StrVector(words))
    assert collation.collated(words) == [words[i - 1] for i in order]


@pytest.mark.parametrize("name", [*ALPHABETS, "all"])
def test_random_words(R, name):
    rng, letters = np.random.default_rng(1), list(ALPHABETS.get(name, "".join(ALPHABETS.values())))
    words = ["".join(rng.choice(letters, rng.integers(6))) for _ in range(4000)]
    assert_sorted_as_in_r(R, words)


def test_every_character_and_contraction(R):
    known = [c for c in map(chr, range(1, 0x32000)) if unicodedata.category(c) not in ("Cn", "Cs")]
    units = [*known, *collation._table().contractions]
    assert len(units) > 140_000
    assert_sorted_as_in_r(R, units)
