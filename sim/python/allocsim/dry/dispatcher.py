"""Takes each operator of a dry run. A storage is born when an operator first returns it."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from ..errors import DryRunError
from . import devices, in_place, ranks, values
from .corrections import Corrections
from .ledger import Ledger
from .shapes import Args, Kwargs, Shapes, mapped, tensors_in, traits_of, written_by
from .stacks import is_making_module, programs_line
from .tensor import Fake, Memory, memory_of, unseen

aten = torch.ops.aten
DEVICE_OF = torch.ops.prim.device.default
PLAIN = torch._C._disabled_torch_dispatch_impl

# On the host, weights are fake from the first size on, so that a model costs neither memory nor time to make. Other
# tensors are data, and stay real up to the second.
LEAST_FAKE_WEIGHTS = 1 << 20
LEAST_FAKE_DATA = 256 << 20
FACTORIES = {aten.empty, aten.empty_strided, aten.zeros, aten.ones, aten.full, aten.rand, aten.randn}
# With the pointwise operators, these are where a weight or a batch that was never moved shows.
ON_ONE_DEVICE = {aten.mm, aten.addmm, aten.bmm, aten.convolution, aten.embedding, aten.cat, aten.nll_loss_forward}
READS = {aten._local_scalar_dense.default, aten.equal.default, aten.allclose.default}


def _is_large_factory(operator: Any, args: Args, kwargs: Kwargs) -> bool:
    dtype = kwargs.get("dtype") or torch.get_default_dtype()
    if operator.overloadpacket not in FACTORIES or not dtype.is_floating_point or "out" in kwargs:
        return False
    size = torch.Size(args[0]).numel() * dtype.itemsize
    return size >= LEAST_FAKE_DATA or (size >= LEAST_FAKE_WEIGHTS and is_making_module())


class Dispatcher:
    """Without a ledger it only keeps fakes working, as they must after their dry run."""

    def __init__(self, ledger: Ledger | None, corrections: Corrections) -> None:
        self._ledger = ledger
        self._corrections = corrections
        self._shapes = Shapes()

    def __call__(self, operator: Any, types: Any, args: Args, kwargs: Kwargs | None) -> Any:
        if operator is DEVICE_OF and isinstance(args[0], Fake):
            return devices.META if torch._C._meta_in_tls_dispatch_include() else args[0].place
        kwargs = dict(kwargs or {})
        if torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE) is not None:
            # PyTorch is working out shapes for itself, as DTensor does.
            return operator(*args, **kwargs)
        if not all(issubclass(kind, Fake) or kind.__torch_dispatch__ is PLAIN for kind in types):
            # A wrapper, such as DTensor, will come back with the tensors inside it.
            return NotImplemented
        if traits_of(operator).is_composite and (types or kwargs.get("device") is not None):
            with Mode():
                whole = self._corrections.replacement_for(operator, args)
                return whole(*args, **kwargs) if whole else operator._op_dk(
                    torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
        if operator.namespace == "c10d" or operator.name() in ranks.WAITS:
            with Mode():
                return ranks.collective(operator, args)
        with unseen():
            return self._run(operator, args, kwargs)

    def _run(self, operator: Any, args: Args, kwargs: Kwargs) -> Any:
        if operator.namespace == "profiler":
            return operator(*args, **kwargs)
        if kwargs.get("pin_memory"):
            kwargs["pin_memory"] = False
        fakes = [tensor for tensor in tensors_in((args, kwargs)) if isinstance(tensor, Fake)]
        place = devices.inward(kwargs.get("device"))
        if place is None:
            place = next((fake.place for fake in fakes if fake.place != devices.HOST), devices.HOST)
        if not fakes and not devices.is_stand_in(place):
            if self._ledger is None or place != devices.HOST or not _is_large_factory(operator, args, kwargs):
                return operator(*args, **kwargs)
        if self._ledger is not None and fakes:
            self._check(self._ledger, operator, args, fakes)
        if operator in READS:
            return values.read(operator, args, kwargs, self._ledger)

        written = written_by(operator, args, kwargs)
        if any(not isinstance(tensor, Fake) for tensor in written):
            return args[0] if written[0].is_meta else values.into_real(operator, args, kwargs, written)
        if operator is aten._to_copy.default and place == devices.HOST and fakes[0].is_known() \
                and not fakes[0].requires_grad:
            return values.on_host(operator, args, kwargs)
        if operator is aten.record_stream.default:
            return None
        result = self._shapes_of(operator, args, kwargs)
        if place == devices.META:
            return result
        return self._bring_about(operator, args, kwargs, place, written, result)

    @staticmethod
    def _check(ledger: Ledger, operator: Any, args: Args, fakes: list[Fake]) -> None:
        on_gpu = [fake for fake in fakes if fake.place != devices.HOST]
        for fake in on_gpu:
            if memory := getattr(fake.untyped_storage(), "memory", None):
                memory.join(ledger)
        if on_gpu and (operator.overloadpacket in ON_ONE_DEVICE or torch.Tag.pointwise in operator.tags) and any(
                tensor.dim() > 0 and getattr(tensor, "place", devices.HOST) == devices.HOST
                for tensor in tensors_in(args)):
            ledger.note(f"{programs_line()} mixes tensors on the host and on the GPU, which a real run refuses; those "
                        "on the host are not counted", topic="devices")

    def _shapes_of(self, operator: Any, args: Args, kwargs: Kwargs) -> Any:
        if operator is aten.index.Tensor:
            args = (args[0], values.without_masks(args[1]))
        try:
            return self._shapes.run(operator, args, kwargs)
        except RuntimeError as error:
            has_dynamic_shape = traits_of(operator).has_dynamic_shape and operator is not aten.index.Tensor
            needs_values = has_dynamic_shape or operator is aten._pack_padded_sequence.default
            if not needs_values and not isinstance(error, NotImplementedError):
                raise
        try:
            if (result := values.run_for_shapes(operator, args, kwargs, has_dynamic_shape)) is not None:
                return result
        except NotImplementedError:
            pass
        raise DryRunError(f"{programs_line()}: PyTorch cannot tell the shapes that {operator} returns without running "
                          "it. Give it a fake kernel with torch.library.register_fake, or use another operator.")

    def _bring_about(self, operator: Any, args: Args, kwargs: Kwargs, place: torch.device,
                     written: list[torch.Tensor], shapes: Any) -> Any:
        ledger = self._ledger if place != devices.HOST else None
        fresh: list[Memory] = []

        def as_fake(meta: torch.Tensor) -> torch.Tensor:
            if isinstance(meta, Fake) or not meta.is_meta:
                return meta
            if meta.layout != torch.strided:
                raise DryRunError(f"{programs_line()}: a dry run cannot follow sparse tensors; use dense ones")
            if not hasattr(storage := meta.untyped_storage(), "memory"):
                storage.memory = Memory(ledger, storage.nbytes())
                fresh.append(storage.memory)
            return Fake.claiming(meta, place)

        if traits_of(operator).is_view:
            return mapped(shapes, as_fake)
        with self._corrections.kernel(ledger, operator, args, kwargs, shapes) as corrected:
            result = mapped(corrected, as_fake)
            for tensor in written:
                if hasattr(storage := tensor.untyped_storage(), "memory"):
                    storage.memory.resize(storage.nbytes())
                else:
                    storage.memory = Memory(ledger, storage.nbytes())
        if fresh and ledger is not None and in_place.would_be(operator, args):
            ledger.may_reuse(memory_of(args[0]).block, fresh[0].block)
        if fresh or (written and torch.Tag.inplace_view not in operator.tags):
            values.follow(operator, args, kwargs, written, result)
        return result


class Mode(TorchDispatchMode):  # type: ignore[misc]
    """Brings us the operators that take no fake, such as those that make the first."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    def __torch_dispatch__(self, operator: Any, types: Any, args: Args = (), kwargs: Kwargs | None = None) -> Any:
        return Fake.dispatch(operator, types, args, kwargs)


Fake.dispatch = Dispatcher(None, Corrections([]))
