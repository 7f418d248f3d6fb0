"""The plain way of doing what the product does faster. Tests compare outputs with these, and benchmarks time them."""

from dementia_kit.parts import Imputed


def stock_transformer(imputer, history, state=None):
    """The quadratic imputer with torch's own layers, on every token of every real visit."""
    rows = history.mask.any(-1)
    seen = history.mask[rows]
    tokens = imputer.value(history.values[rows][..., None]) + imputer.identity.weight
    for layer in imputer.layers:
        tokens = layer(tokens, src_key_padding_mask=seen == 0)
    embedding = tokens.new_zeros(*rows.shape, tokens.shape[-1])
    embedding[rows] = (tokens * seen[..., None]).sum(1) / seen.sum(1, keepdim=True)
    return Imputed(history.values, embedding)
