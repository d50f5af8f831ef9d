"""The graph of an XLM-RoBERTa reranker, such as the default one."""

from pathlib import Path
from typing import Any

from indexer.models.export.builder import Graph, array


def suits(model: Any) -> bool:
    network = getattr(model[0], "auto_model", None)
    if len(model) != 1 or type(network).__name__ != "XLMRobertaForSequenceClassification":
        return False
    config = model[0].auto_model.config
    return bool(config.hidden_act == "gelu" and config.type_vocab_size == 1 and not config.is_decoder)


def write(model: Any, folder: Path) -> None:
    network = model[0].auto_model
    layers = network.roberta.encoder.layer
    graph = Graph()
    state = _embed(graph, network.roberta.embeddings)
    for layer in layers:
        context = state
        if layer is layers[-1]:
            state = graph.first_token(state)  # the classifier reads no other
        state = _add_and_norm(
            graph, state, _attend(graph, state, context, layer.attention.self), layer.attention.output
        )
        widened = graph.apply("Gelu", _linear(graph, state, layer.intermediate.dense))
        state = _add_and_norm(graph, state, widened, layer.output)
    pooled = graph.apply("Tanh", _linear(graph, state, network.classifier.dense))
    graph.save(_linear(graph, pooled, network.classifier.out_proj), folder)


def _embed(graph: Graph, embeddings: Any) -> str:
    """Positions count on from the id of padding. A text that spells that token out does not move them."""
    by_position = array(embeddings.position_embeddings.weight)[embeddings.padding_idx + 1 :]
    by_position = by_position + array(embeddings.token_type_embeddings.weight)
    places = graph.apply("Gather", graph.constant(by_position), graph.positions())
    summed = graph.apply("Add", graph.token_vectors(embeddings.word_embeddings), places)
    return graph.layer_norm(summed, embeddings.LayerNorm)


def _attend(graph: Graph, query_input: str, context: str, attention: Any) -> str:
    queries = _linear(graph, query_input, attention.query)
    keys = _linear(graph, context, attention.key)
    values = _linear(graph, context, attention.value)
    return graph.apply("MultiHeadAttention", queries, keys, values, num_heads=attention.num_attention_heads)


def _add_and_norm(graph: Graph, state: str, change: str, output: Any) -> str:
    """ONNX Runtime's one operator for this is slower than the two."""
    summed = graph.apply("Add", state, _linear(graph, change, output.dense))
    return graph.layer_norm(summed, output.LayerNorm)


def _linear(graph: Graph, value: str, layer: Any) -> str:
    return graph.int8_product(value, array(layer.weight), array(layer.bias))
