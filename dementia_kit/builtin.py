"""Our own parts, registered exactly as a plugin's are."""

from pathlib import Path

from dementia_kit.hooks import Register, hookimpl


@hookimpl
def register_sources(register: Register) -> None:
    for path in sorted((Path(__file__).parent / "sources" / "builtin").glob("*.toml")):
        register(path.stem, path)


@hookimpl
def register_imputers(register: Register) -> None:
    register("quadratic", "dementia_kit.parts.imputers.quadratic:QuadraticAttention")
    register("linear", "dementia_kit.parts.imputers.linear:LinearAttention")
    register("decay", "dementia_kit.parts.imputers.decay:DecayImputer")
    register("mean", "dementia_kit.parts.imputers.mean:MeanImputer")


@hookimpl
def register_encoders(register: Register) -> None:
    register("lstm", "dementia_kit.parts.encoders.lstm:GatedLSTM")
    register("decay-gru", "dementia_kit.parts.encoders.decay_gru:DecayGRU")
    register("gru", "dementia_kit.parts.encoders.gru:PlainGRU")


@hookimpl
def register_heads(register: Register) -> None:
    register("classifier", "dementia_kit.parts.heads.classifier:Classifier")
    register("regressor", "dementia_kit.parts.heads.regressor:Regressor")
    register("onset", "dementia_kit.parts.heads.onset:Onset")


@hookimpl
def register_models(register: Register) -> None:
    register("network", "dementia_kit.models.network:NetworkModel")
    register("blend", "dementia_kit.models.blend:Blend")
    register("carry-forward", "dementia_kit.models.carry_forward:CarryForward")
    register("mixed-model", "dementia_kit.models.mixed_model:MixedModel")
    register("glm", "dementia_kit.models.glm:Glm")
    register("boosted", "dementia_kit.models.boosted:Boosted")
    register("mlp", "dementia_kit.models.mlp:Mlp")
