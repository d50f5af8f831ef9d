"""The graph of any model, as torch traces it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from indexer.models.export.builder import TOKEN_IDS, WEIGHTS_FILE
from indexer.models.local.manifest import GRAPH_FILE

_EXTREME_PEAK = 30


def write(model: Any, sample: Any, output_name: str, folder: Path) -> None:
    import torch

    names = [name for name in (TOKEN_IDS, "token_type_ids") if name in sample]

    class OneText(torch.nn.Module):  # type: ignore[misc]
        """One text a call needs no padding, and keeps an int8 result free of its batch mates."""

        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *tensors: Any) -> Any:
            features = {**dict(zip(names, tensors, strict=True)), "attention_mask": torch.ones_like(tensors[0])}
            return self.model(features)[output_name]

    float_products = _scale_per_token(model, lambda: OneText()(*(sample[name] for name in names)))
    full = folder / "float.onnx"
    torch.onnx.export(
        OneText().eval(),
        tuple(sample[name] for name in names),
        str(full),
        input_names=names,
        output_names=["output"],
        dynamic_axes={name: {1: "tokens"} for name in names},
        opset_version=17,
        dynamo=False,
    )
    _quantise(full, folder, float_products)


def _scale_per_token(model: Any, run_sample: Callable[[], object]) -> list[str]:
    """The input of ModernBERT's `mlp.Wo` varies too much between tokens for one int8 scale (cosine 0.97).

    Give each token a scale of its own. Returns the ends of the names of the few products that must stay in float.
    """
    layers = {name: layer for name, layer in model.named_modules() if name.endswith("mlp.Wo") and layer.bias is None}
    peaks: dict[Any, Any] = {}

    def scale_down(layer: Any, inputs: Any) -> Any:
        peaks[layer] = inputs[0].abs().amax(-1, keepdim=True) + 1e-6
        return inputs[0] * (1 / peaks[layer])

    hooks = {}
    for name, layer in layers.items():
        hooks[name] = (
            layer.register_forward_pre_hook(scale_down),
            layer.register_forward_hook(lambda layer, _, output: output * peaks[layer]),
        )
    run_sample()
    extreme = [name for name, layer in layers.items() if peaks[layer].max() > _EXTREME_PEAK * peaks[layer].median()]
    for hook in (hook for name in extreme for hook in hooks[name]):
        hook.remove()
    return [f"layers.{name.split('.')[-3]}/mlp/Wo/MatMul" for name in extreme]


def _quantise(full: Path, folder: Path, float_products: list[str]) -> None:
    import onnx
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    in_float = [node.name for node in onnx.load(full).graph.node if node.name.endswith(tuple(float_products))]
    small = folder / "int8.onnx"
    quantize_dynamic(full, small, per_channel=True, reduce_range=True, nodes_to_exclude=in_float)
    # Optimised now, with its weights in a file that can be mapped, it loads in a fraction of the time.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(folder / GRAPH_FILE)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", WEIGHTS_FILE)
    onnxruntime.InferenceSession(str(small), options, providers=["CPUExecutionProvider"])
    full.unlink()
    small.unlink()
