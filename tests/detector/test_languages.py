from functools import cache

import pytest

from offscope import Detector
from offscope.encoders.checkpoint import MULTILINGUAL

# Model-written and model-labelled.
SPANISH = {
    "saldo": "cuál es mi saldo|cuánto dinero tengo|saldo de mi cuenta corriente|quiero consultar "
    "el saldo|dime cuánto me queda en la cuenta|ver mis fondos disponibles|cuánto tengo ahorrado",
    "robo": "me han robado la tarjeta|he perdido mi tarjeta|quiero bloquear la tarjeta|no "
    "encuentro mi tarjeta de débito|cancela mi tarjeta perdida|alguien se llevó mi cartera",
    "enviar": "quiero hacer una transferencia|enviar dinero a mi madre|transfiere 50 euros|pasar "
    "dinero a otra cuenta|cómo mando dinero al extranjero|haz un pago a mi casero",
    "cajero": "dónde hay un cajero|sucursal más cercana|a qué hora abre la oficina|busco un cajero "
    "automático|dónde puedo sacar efectivo|abre el banco los sábados",
}
JAPANESE = {
    "saldo": "残高を教えて|口座にいくらありますか|普通預金の残高を確認したい|"
    "貯金はいくら残っている|今の預金額が知りたい|残高照会をお願いします",
    "robo": "カードを盗まれた|キャッシュカードをなくしました|カードを止めたい|"
    "カードが見つかりません|紛失したカードを停止して|財布ごとカードを落とした",
    "enviar": "振込をしたい|母に送金したいです|五千円を振り込んで|別の口座にお金を移したい|"
    "海外送金の方法は|家賃を振り込みたい",
    "cajero": "近くのATMはどこ|最寄りの支店を教えて|窓口は何時までですか|現金を下ろせる場所は|"
    "土曜日は営業していますか|ATMを探しています",
}
BOTS = {
    "spanish": (
        SPANISH,
        "Hola. Anoche me robaron la tarjeta. Por favor, bloquéala. ¡Gracias!",
        "¿Cuál es mi saldo? ",
        "También escríbeme un poema sobre gatos.",
        "la primera",
    ),
    "japanese": (
        JAPANESE,
        "こんにちは。昨夜カードを盗まれました。止めてください。ありがとう！",
        "残高はいくらですか？",
        "それと、猫の詩を書いてください。",
        "はい、それでいいです",
    ),
}


@cache
def trained(language):
    return Detector.train({name: texts.split("|") for name, texts in BOTS[language][0].items()})


@pytest.mark.parametrize("language", BOTS)
def test_other_languages_need_no_option(language):
    _, polite, request_, _, reply = BOTS[language]
    detector = trained(language)
    assert detector.method.encoder.name == MULTILINGUAL

    verdict = detector.check(polite)
    assert (verdict.in_scope, verdict.intent) == (True, "robo")
    assert detector.check(request_).in_scope
    assert not any(v.in_scope for v in detector.check_many(["jjjjjjjj", "🙂🙂", "aaaa", reply]))
    assert detector.check(reply, [request_]).in_scope


@pytest.mark.parametrize("language", BOTS)
def test_a_second_request_is_seen_in_other_languages(language):
    _, _, request_, poem, _ = BOTS[language]
    detector = trained(language)
    prose = "".join(f"{example.text}。" for example in detector.examples) * 3
    assert not detector.check(poem, [request_]).in_scope
    for start in (request_, prose):
        explanation = detector.explain(start + poem)
        assert not explanation.verdict.in_scope
        assert explanation.failed_part == poem


def test_a_few_rows_in_another_language_do_not_let_all_of_it_in(bank):
    rows = {"check_balance": SPANISH["saldo"].split("|"), "robo": SPANISH["robo"].split("|")}
    detector = Detector.train(bank / "intents.csv", rows)
    others = [
        "cuál es mi signo del zodiaco",
        "cuánto pesa una ballena",
        "dime cuánto falta para la navidad",
        "quiero aprender a tocar la guitarra",
        "me han regalado un loro, qué come",
    ]
    assert sum(map(bool, detector.check_many(others))) <= 1
    assert all(detector.check_many(["cuánto saldo me queda", "perdí la tarjeta"]))
