import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope.decision.as_typed import as_typed
from offscope.reading.cleaning import Cleaner
from offscope.reading.markup import strip_markup

ENGLISH = Cleaner.fit(["check my card balance", "transfer to my savings account", "nearest branch"])
OTHERS = Cleaner.fit(
    ["şifremi sıfırla", "İptal et", "¿dónde está mi pedido?", "查询 我的余额", "größe ändern"]
)


@pytest.mark.parametrize(
    "typed",
    [
        '<div class="x"><b>check</b> my card&nbsp;balance</div>',
        "<style>p {color: red}</style><p>check my card balance<br></p>",
        "<query>check my card balance</query>",
        "> *check* my `card` __balance__",
        "(09:15) guest 12: check my [card](https://example.com/c) balance",
        "<@U123|sam> check my card balance",
        "[INST] check my card balance [/INST]",
        '{"role": "user", "id": "a-1", "body": {"text": "check my card balance"}}',
        "“CHECK my card balance?”",
        "cheeeck myyy carddd balanceee",
        "chek my crad balanse",
        "chk my card blnc",
        "check my crd balance",
    ],
)
def test_markup_quotes_stretches_slips_and_shorthand_come_off(typed):
    assert ENGLISH.clean(typed) == "check my card balance"


@pytest.mark.parametrize(
    "text", ["why is my <div> blank", "is 2 * 3 * 4 < 25", "snake_case_name", "{a}"]
)
def test_what_only_looks_like_markup_stays(text):
    assert strip_markup(text) == text


@pytest.mark.parametrize("word", ["cart", "carb", "curd", "brunch", "ranch", "shavings", "cheek"])
def test_a_real_word_is_never_turned_into_another(word):
    assert ENGLISH.clean(word) == word


@pytest.mark.parametrize(
    "spellings",
    [
        ["şifremi sıfırla", "ŞİFREMİ SIFIRLA", "sifremi sifirla"],
        ["İptal et", "iptal et", "IPTAL ET"],
        ["¿Dónde está mi pedido?", "donde esta mi pedido", "«DONDE ESTA MI PEDIDO»"],
        ["查询我的余额", "查 询 我 的 余 额", "「查询我的余额」"],
        ["größe ändern", "GRÖSSE ÄNDERN", "grosse andern"],
    ],
)
def test_case_accents_and_spacing_give_one_text_in_any_language(spellings):
    assert len(set(map(OTHERS.clean, spellings))) == 1


def test_the_bots_accents_are_put_back_for_the_encoder():
    assert OTHERS.clean("donde esta") == "dónde está"


def test_a_template_around_the_examples_is_taken_off():
    opening = "you are the assistant of a shop and must answer with care and in a warm voice " * 6
    ending = " remember to close with a greeting and to offer further help whenever you can" * 2
    cleaner = Cleaner.fit(
        [f"{opening}{text}{ending}" for text in ("return it", "where is it", "a refund")]
    )
    assert cleaner.clean(f"{opening}track my parcel{ending}") == "track my parcel"
    assert cleaner.clean("track my parcel") == "track my parcel"


@given(st.text(st.characters(exclude_categories=()) | st.sampled_from('<>/*_`[]{}()"&;: \n')))
def test_any_text_is_cleaned_and_any_part_of_it_is_found_as_typed(text):
    cleaned = ENGLISH.clean(text)
    assert cleaned.isprintable() or not cleaned.isascii()
    assert as_typed(cleaned[len(cleaned) // 2 :], text) in text


def test_a_clause_is_found_although_cleaning_changed_it():
    typed = "Check my card.  Pls  tell me u’re favourite JOKE! Thanks"
    assert (
        as_typed("please tell me you're favourite joke", typed)
        == "Pls  tell me u’re favourite JOKE!"
    )
