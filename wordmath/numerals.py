"""Finding the numbers in Chinese and English text, however they are written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Kind = Literal["plain", "percent", "fraction", "word"]


@dataclass(frozen=True)
class Numeral:
    start: int
    end: int
    value: float
    kind: Kind = "plain"


# Full-width forms become ASCII one for one, so that places in the text do not move.
NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}
DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+"
HAN_DIGITS = "零〇一二三四五六七八九"
HAN = f"[{HAN_DIGITS}两十][{HAN_DIGITS}两十百千万亿]*(?:点[{HAN_DIGITS}]+)?"
# 千 in 五千克 and 三千米 belongs to the unit.
HAN_WHOLE = rf"{HAN}(?:(?<!千)|(?![克米瓦]))"
SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen"
    "|sixteen|seventeen|eighteen|nineteen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
)
LARGE = "hundred|thousand|million"
PARTS = {"half": 2, "halves": 2, "third": 3, "fourth": 4, "quarter": 4, "fifth": 5, "sixth": 6}
PARTS |= {"seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10}
# Words that say more than their value, or that often count nothing: "one day", "twice as many".
WORDS = {"one": 1, "一": 1, "half": 0.5, "一半": 0.5, "半价": 0.5, "dozen": 12, "twice": 2}
WORDS |= {
    f"{stem}{ending}": times
    for stem, times in (("double", 2), ("triple", 3), ("halve", 0.5))
    for ending in ("", "s", "d")
}
TENTH = "[1-9一二三四五六七八九]"
NUMERAL = re.compile(
    rf"""
      \b(?:twice|dozen|(?:double|triple|halve)[sd]?|(?<!first\ )(?<!second\ )half)\b|一半|半价
    | (?P<tenths>{TENTH}(?:\.?{TENTH})?折(?![叠纸])|(?:两|{TENTH})成(?![员人本功绩品])五?)
    | (?:\(?(?P<whole>[0-9]+)[又\ ](?=[0-9]+/))?\(?(?P<top>[0-9]+)/(?P<bottom>0*[1-9][0-9]*)\)?
    | (?P<digits>(?:(?<![^\s(是为])-)?(?:{DIGITS}))(?P<percent>\ ?%|\ per\ ?cent\b)?
    | (?P<parts>{HAN}|百)分之(?P<taken>{HAN}|[0-9]+(?:\.[0-9]+)?)
    | (?P<han>{HAN_WHOLE})
    | \b(?P<english>(?:{SMALL}|a(?=\ (?:{LARGE})))\b
        (?:(?:[\ -]|(?:(?<=hundred)|(?<=thousand))\ and\ )(?:{SMALL}|{LARGE})\b)*)
      (?:[\ -](?P<part>{"|".join(PARTS)})s?\b(?![\ -]grade)(?:(?<!quarter)(?<!quarters)|(?=\ of))
        | (?P<per_cent>\ per\ ?cent\b))?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Chinese numerals that name a thing and count nothing: 第三, 五年级, 三角形, 甲乙两地.
NAME_BEFORE = re.compile("(?:第|星期|周|初|其中|另|同|这|那|每|某|唯|统|之)$")
NAME_AFTER = re.compile(
    r"年级|月|[(]|班|角形|角板|边形|位数|分之|[、,][一二三四五六]|[一二三四五六]年级|季度|等奖|好|轮车|车间"
    "|共|些|样|起|直|定|半|般|同|边|端|侧|旁|地|城|港|站|村|车|队|数|者|件商品|种|筐水|川|字|楼|氧化|[0-9]"
)
AS_AMOUNT = re.compile(r"[了掉去走来出下剩多少][一两][个只本辆元张支棵名块朵条岁](?:\W|$)")
NAMES = {"六一", "五一", "十一", "三八", "零", "〇"}


def find_numerals(text: str) -> list[Numeral]:
    """Every number that the text gives, in order."""
    narrow = text.translate(NARROW)
    # A Chinese comma ends a clause, so 有120，300个 holds two numbers, unlike 1,250.
    narrow = "".join(
        "、" if wide == "，" and not _in_wide_digits(text, at) else char
        for at, (wide, char) in enumerate(zip(text, narrow, strict=True))
    )
    found = list(_read(narrow))
    # 一 is also "a", and 两 "both". Beside two surer numbers they count only as in 吃了一个。
    in_digits = sum(narrow[numeral.start].isascii() for numeral in found)
    doubtful = ("一", "两") if in_digits >= 2 else ("一",)
    sure = [
        numeral
        for numeral in found
        if narrow[numeral.start : numeral.end] not in doubtful
        or (numeral.start and AS_AMOUNT.match(narrow, numeral.start - 1))
    ]
    return sure if len(sure) >= 2 else found


def _in_wide_digits(text: str, at: int) -> bool:
    return re.fullmatch("[０-９]，[０-９]{3}", text[max(0, at - 1) : at + 4]) is not None


def _read(text: str) -> Iterator[Numeral]:
    for match in NUMERAL.finditer(text):
        start, end = match.span()
        try:
            if match[0].lower() in WORDS:
                if match[0] != "一" or not _is_name(text, start, end):
                    yield Numeral(start, end, WORDS[match[0].lower()], "word")
            elif match["tenths"]:  # 八折 and 八成 are 80%, and 八五折, 8.5折 and 八成五 are 85%
                digits = "".join(f"{_chinese(c):.0f}" for c in match[0] if c not in ".折成")
                yield Numeral(start, end, float(f"0.{digits}"), "percent")
            elif match["top"]:
                value = int(match["whole"] or 0) + int(match["top"]) / int(match["bottom"])
                yield Numeral(start, end, value, "fraction")
            elif match["digits"]:
                if re.match(r"(?:st|nd|rd|th)\b", text[end:]):
                    continue
                value = float(match["digits"].replace(",", ""))
                yield _scaled(start, end, value, percent=bool(match["percent"]))
            elif match["parts"] == "百":
                yield _scaled(start, end, _chinese(match["taken"]), percent=True)
            elif match["parts"]:
                value = _chinese(match["taken"]) / _chinese(match["parts"])
                yield Numeral(start, end, value, "fraction")
            elif match["han"]:
                if not _is_name(text, start, end):
                    yield Numeral(start, end, _chinese(match["han"]))
            elif match["part"]:
                value = _english(match["english"]) / PARTS[match["part"].lower()]
                yield Numeral(start, end, value, "fraction")
            else:
                yield _scaled(start, end, _english(match["english"]), bool(match["per_cent"]))
        except (ValueError, ZeroDivisionError, OverflowError):
            continue  # words such as 三四 or "one two", which spell no single number


def _scaled(start: int, end: int, value: float, percent: bool) -> Numeral:
    return Numeral(start, end, value / 100, "percent") if percent else Numeral(start, end, value)


def _is_name(text: str, start: int, end: int) -> bool:
    word, before, after = text[start:end], text[:start], text[end:]
    if word in NAMES and not re.match("[个只本人辆元张支棵名块朵条米岁天]", after):
        return True
    if len(word) > 1:
        return before.endswith("第") or after.startswith("月")
    if word != "一" and before.endswith(("其中", "每")):
        return False
    return bool(NAME_BEFORE.search(before) or NAME_AFTER.match(after))


def _chinese(word: str) -> float:
    import cn2an

    return float(cn2an.cn2an(word, "smart"))


def _english(words: str) -> float:
    from text_to_num import text2num

    return float(text2num(re.sub(r"^a ", "one ", words.lower()), "en"))
