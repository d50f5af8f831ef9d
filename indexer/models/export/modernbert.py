"""The graph of a ModernBERT embedder whose vector is that of its first token, such as the default one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from indexer.models.export.builder import Graph, array
from indexer.models.interface import Floats

_EXTREME_PEAK = 100
_FLOAT_CHANNELS = 16
_NORM_SMOOTHING = 0.5
_GATE_SMOOTHING = 0.35
_TINY = 1e-6
_MASKED = -1e30
_SLIDING = "sliding_attention"


def suits(model: Any) -> bool:
    if [type(module).__name__ for module in model][1:] not in (["Pooling"], ["Pooling", "Normalize"]):
        return False
    config = model[0].auto_model.config
    return bool(
        config.model_type == "modernbert"
        and model[1].pooling_mode == "cls"
        and config.hidden_activation == "silu"
        and not (config.attention_bias or config.mlp_bias)
        and all(rope["rope_type"] == "default" for rope in config.rope_parameters.values())
    )


def write(model: Any, sample: Any, max_tokens: int, folder: Path) -> None:
    network = model[0].auto_model
    peaks = _input_peaks(network, sample)
    for layer in network.layers:
        _smooth(layer.mlp_norm, layer.mlp.Wi, peaks[layer.mlp.Wi])
    for layer in network.layers[1:]:
        _smooth(layer.attn_norm, layer.attn.Wqkv, peaks[layer.attn.Wqkv])
    graph = Graph()
    attention = _Attention(graph, network.config, max_tokens)
    state = graph.layer_norm(graph.token_vectors(network.embeddings.tok_embeddings), network.embeddings.norm)
    for layer, kind in zip(network.layers, network.config.layer_types, strict=True):
        context = state
        if layer is not network.layers[0]:
            context = graph.layer_norm(state, layer.attn_norm)
        is_last = layer is network.layers[-1]
        if is_last:
            state = graph.first_token(state)  # no other is pooled
        state = graph.apply("Add", state, attention.attend(context, layer.attn, kind, first_token_only=is_last))
        normalised = graph.layer_norm(state, layer.mlp_norm)
        state = graph.apply("Add", state, _feed_forward(graph, normalised, layer.mlp, peaks[layer.mlp.Wo]))
    graph.save(graph.layer_norm(state, network.final_norm, "final_norm"), folder)


class _Attention:
    """Holds what all layers share: the tables of rotary positions, and the mask of the sliding window."""

    def __init__(self, graph: Graph, config: Any, max_tokens: int) -> None:
        self._graph = graph
        self._heads = config.num_attention_heads
        self._first_position = graph.constant(np.zeros(1, np.int64))
        self._window = _window_mask(graph, config.local_attention // 2)
        self._rotations = {}
        head_width = config.hidden_size // self._heads
        for kind in sorted(set(config.layer_types)):
            frequencies = config.rope_parameters[kind]["rope_theta"] ** (-np.arange(0, head_width, 2) / head_width)
            angles = np.outer(np.arange(max_tokens), frequencies).astype(np.float32)
            self._rotations[kind] = graph.constant(np.cos(angles)), graph.constant(np.sin(angles))

    def attend(self, context: str, attention: Any, kind: str, *, first_token_only: bool) -> str:
        graph = self._graph
        query_input = context
        window = self._window
        if first_token_only:
            query_input = graph.first_token(context)
            window = graph.first_token(window, axis=2)
        query_weight, key_weight, value_weight = np.split(array(attention.Wqkv.weight), 3)
        queries = self._rotate(graph.int8_product(query_input, query_weight), kind)
        keys = self._rotate(graph.int8_product(context, key_weight), kind)
        inputs = [queries, keys, graph.int8_product(context, value_weight)]
        if kind == _SLIDING:
            inputs += ["", "", window]  # no bias, and no padding
        mixed = graph.apply("MultiHeadAttention", *inputs, num_heads=self._heads)
        return graph.int8_product(mixed, array(attention.Wo.weight))

    def _rotate(self, value: str, kind: str) -> str:
        return self._graph.apply("RotaryEmbedding", value, self._first_position, *self._rotations[kind])


def _window_mask(graph: Graph, reach: int) -> str:
    """The attention bias of the sliding window, of the shape (1, 1, tokens, tokens)."""
    positions = graph.positions()
    column = graph.apply("Reshape", positions, graph.constant(np.array([1, 1, -1, 1], np.int64)))
    distances = graph.apply("Abs", graph.apply("Sub", column, positions))
    is_far = graph.apply("Greater", distances, graph.constant(np.int64(reach)))
    return graph.apply("Where", is_far, graph.constant(np.float32(_MASKED)), graph.constant(np.float32(0)))


def _feed_forward(graph: Graph, value: str, mlp: Any, peaks: Floats) -> str:
    """The MLP, as a sum over its inner channels. In some layers a few are 1,000 times the rest, and stay in float."""
    input_weight, gate_weight = np.split(array(mlp.Wi.weight), 2)
    factors = _smoothing_factors(peaks, mlp.Wo, _GATE_SMOOTHING)
    gate_weight = gate_weight / factors[:, None]
    output_weight = array(mlp.Wo.weight) * factors

    def through(channels: Any, product: Callable[[str, Floats], str]) -> str:
        activated = graph.apply("QuickGelu", product(value, input_weight[channels]), alpha=1.0)  # which is SiLU
        gated = graph.apply("Mul", activated, product(value, gate_weight[channels]))
        return product(gated, output_weight[:, channels])

    smallest_first = np.argsort(peaks)
    if peaks.max() < _EXTREME_PEAK * np.median(peaks):
        return through(smallest_first, graph.int8_product)
    in_int8 = through(smallest_first[:-_FLOAT_CHANNELS], graph.int8_product)
    in_float = through(smallest_first[-_FLOAT_CHANNELS:], graph.float_product)
    return graph.apply("Add", in_int8, in_float)


def _smoothing_factors(peaks: Floats, linear: Any, share: float) -> Floats:
    """Large channels of a matrix's input cost the others their precision in int8 (see SmoothQuant).

    Dividing the input by these factors, and multiplying the matrix by them, moves a share of that range to the matrix.
    """
    weight_peaks = np.abs(array(linear.weight)).max(axis=0)
    factors: Floats = ((peaks + _TINY) / (weight_peaks + _TINY)) ** share
    return factors


def _smooth(norm: Any, linear: Any, peaks: Floats) -> None:
    factors = _smoothing_factors(peaks, linear, _NORM_SMOOTHING)
    array(linear.weight)[:] *= factors
    for parameter in norm.parameters():
        array(parameter)[:] /= factors


def _input_peaks(network: Any, sample: Any) -> dict[Any, Floats]:
    """The largest magnitude that each input channel of each matrix reaches on the sample."""
    peaks = {}

    def record(linear: Any, inputs: Any) -> None:
        peaks[linear] = np.abs(array(inputs[0][0])).max(axis=0)

    linears = [linear for layer in network.layers for linear in (layer.attn.Wqkv, layer.mlp.Wi, layer.mlp.Wo)]
    hooks = [linear.register_forward_pre_hook(record) for linear in linears]
    network(sample["input_ids"])
    for hook in hooks:
        hook.remove()
    return peaks
