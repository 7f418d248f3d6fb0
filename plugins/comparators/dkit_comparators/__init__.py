"""The bidirectional imputers that Jung et al. 2024 compare with."""

from dementia_kit.hooks import Register, hookimpl


@hookimpl
def register_imputers(register: Register) -> None:
    register("m-rnn", "dkit_comparators.mrnn:MRNN")
    register("saits", "dkit_comparators.saits:SAITS")
