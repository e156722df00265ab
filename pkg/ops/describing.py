"""Python signatures for `ops`, from ONNX's. The running functions and the stub file both use them."""

from inspect import Parameter, Signature

from ..model import signatures

_ATTRIBUTE_TYPES = {
    "int": "int",
    "ints": "Sequence[int]",
    "float": "float",
    "floats": "Sequence[float]",
    "string": "str",
    "strings": "Sequence[str]",
    "tensor": "Input",
}
_TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype", "precision")


class _Code(str):
    """Source text, which a signature prints without quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def _value_type(formal: signatures.Parameter, tensor: str) -> str:
    sequences = ["seq(" in it for it in formal.types]
    return f"list[{tensor}]" if all(sequences) else "Any" if any(sequences) else tensor


def _input(formal: signatures.Parameter, last_required: bool) -> Parameter:
    annotation = _value_type(formal, "Input")
    if formal.option == "variadic":
        return Parameter(formal.name, Parameter.VAR_POSITIONAL, annotation=_Code(annotation))
    annotation += " | None" if formal.option == "optional" else ""
    default = Parameter.empty if last_required else None
    return Parameter(formal.name, Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=_Code(annotation))


def _keyword(name: str, annotation: str, default: object) -> Parameter:
    annotation += " | None" if default is None else ""
    default = float(f"{default:.7g}") if isinstance(default, float) else default
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=_Code(annotation))


def python_signature(signature: signatures.Signature) -> Signature:
    required = [at for at, formal in enumerate(signature.inputs) if formal.option == "single"]
    parameters = [_input(formal, at <= max(required, default=-1)) for at, formal in enumerate(signature.inputs)]
    for name, attribute in signature.attributes.items():
        if name == "opset":
            continue  # it is among the options
        annotation = "DTypeLike" if name in _TYPE_ATTRIBUTES else _ATTRIBUTE_TYPES.get(attribute.type, "Any")
        parameters.append(_keyword(name, annotation, Parameter.empty if attribute.required else attribute.default))
    parameters.append(Parameter("options", Parameter.VAR_KEYWORD, annotation=_Code("Unpack[Options]")))

    results = [_value_type(formal, "Tensor") for formal in signature.outputs]
    if any(formal.option != "single" for formal in signature.outputs):
        returned = "Any"  # a Tensor, or a tuple if `outputs` asks for more
    else:
        returned = results[0] if len(results) == 1 else f"tuple[{', '.join(results)}]"
    return Signature(parameters, return_annotation=_Code(returned))
