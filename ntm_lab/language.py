"""The interface's languages, and their catalogues."""

import locale
import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from ntm_lab.paths import PACKAGE

LANGUAGES = {"en": "English", "zh_CN": "中文"}  # each by its own name


def choose(wishes: Iterable[str]) -> str:
    """The first of these locales, such as `zh-TW` or `en_GB.UTF-8`, whose language we have."""
    ours = {code[:2]: code for code in LANGUAGES}
    starts = (wish.strip().lower()[:2] for wish in wishes)
    return next((ours[start] for start in starts if start in ours), "en")


def of_environment() -> str:
    """The language that the terminal asks for, by gettext's variables or Windows' setting."""
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if os.environ.get(name):
            return choose(os.environ[name].split(":"))
    return choose([(locale.getlocale()[0] or "").replace("Chinese", "zh")])


def catalogue_file(language: str) -> Path:
    return PACKAGE / "locale" / language / "LC_MESSAGES" / "messages.po"


@cache
def catalogue(language: str) -> Mapping[str, str]:
    """Translations by their English template."""
    if language == "en":
        return {}
    from babel.messages.pofile import read_po

    with catalogue_file(language).open("rb") as file:
        messages = read_po(file)
    return {str(m.id): str(m.string) for m in messages if m.id and m.string and not m.fuzzy}


def translate(template: str, language: str) -> str:
    return catalogue(language).get(template, template)
