"""Give single intents a false-reject rate of their own, or give every intent the same."""

from collections.abc import Mapping
from dataclasses import replace

from offscope.decision.calibration import UNKNOWN
from offscope.decision.narrowing import number_of
from offscope.errors import DataError
from offscope.methods.settings import check_rate
from offscope.training.model import Model
from offscope.training.teaching import retrain_model, with_calibration


def with_intent_rates(
    model: Model, rates: Mapping[str, float | None] | None, even: bool | None
) -> Model:
    """What is not given stays as it is. A rate of None takes an intent's own rate away."""
    if not isinstance(rates, Mapping | None):
        raise DataError('`intent_rates` maps names to rates, as {"lost_card": 0.01} does.')
    calibration, decider = model.decider.calibration, model.decider
    own = dict(calibration.intent_rates)
    for name, rate in (rates or {}).items():
        number = number_of(str(name), decider.numbers)
        if rate is None:
            own.pop(number, None)
            continue
        check_rate(rate)
        if number in decider.value_intents:
            raise DataError(
                f"{name} only answers the bot, so its conversation decides, not a rate."
            )
        own[number] = float(rate)
    calibration = replace(
        calibration, intent_rates=own, even=calibration.even if even is None else bool(even)
    )
    if not (calibration.intent_rates or calibration.even):
        return with_calibration(model, calibration)
    if not len(calibration.sample.levels):
        raise DataError(
            "No example could be held out, so no intent's rate can be measured. Give each intent "
            "several examples, or calibrate on labelled messages."
        )
    converted = (calibration.held_out.rows == UNKNOWN).any()
    if converted and decider.intents[1:] and (calibration.sample.intents == UNKNOWN).all():
        # Format 1 did not keep the intents of its held-out examples. Its levels still set the rate.
        held_out = retrain_model(model, model.examples.all).decider.calibration.held_out
        calibration = replace(calibration, held_out=held_out, traffic=calibration.sample)
    return with_calibration(model, calibration)
