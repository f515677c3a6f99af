"""A case's training loop in PyTorch, in each of the ways that PyTorch can run it."""

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.cases import Case
from benchmarks.peers.networks_torch import augment, network

WARM_UP_STEPS = 3
"""Before a CUDA graph is captured, as PyTorch's manual advises."""


class Eager:
    def __init__(self, case: Case) -> None:
        self.case, self.device, recipe = case, case.ctx.replace("gpu", "cuda"), case.recipe
        self.x, self.y = self.tensor(case.x), self.tensor(case.y).long()
        self.net = network(case).to(self.device)
        self.rate = torch.tensor(recipe.learning_rate, device=self.device)
        options = {"lr": self.rate, "weight_decay": recipe.weight_decay, "fused": True}
        if recipe.optimizer == "sgd":
            options["momentum"] = recipe.momentum
            self.optimizer = torch.optim.SGD(self.net.parameters(), **options)
        else:
            options |= {"eps": recipe.epsilon, "capturable": self.x.is_cuda}
            self.optimizer = torch.optim.AdamW(self.net.parameters(), **options)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def fit(self, seed: int) -> None:
        """From the start. All is reset in place, so what was compiled or captured stays valid."""
        torch.manual_seed(seed)
        self.net.train().load_state_dict(network(self.case).state_dict())
        for state in self.optimizer.state.values():
            for tensor in state.values():
                tensor.zero_()
        for batches in self.case.batches(seed):
            drawn = {name: self.tensor(array) for name, array in batches.random_inputs.items()}
            for step, rows in enumerate(self.tensor(batches.rows).long()):
                self.rate.fill_(float(batches.rates[step]))
                loss = self.step(rows, **{name: array[step] for name, array in drawn.items()})
            loss.item()

    def step(self, rows: Tensor, **drawn: Tensor) -> Tensor:
        self.optimizer.zero_grad()
        loss = self.loss(self.x.index_select(0, rows), self.y[rows], drawn)
        loss.backward()
        self.optimizer.step()
        return loss

    def loss(self, x: Tensor, y: Tensor, drawn: dict[str, Tensor]) -> Tensor:
        logits = self.net(augment(x, **drawn) if drawn else x)
        if logits.ndim == 3:  # a vote from each member
            y = y[:, None].expand(-1, logits.shape[2])
        smoothing = self.case.recipe.label_smoothing
        return nn.functional.cross_entropy(logits, y, label_smoothing=smoothing)

    def probabilities(self, x: np.ndarray, batch: int) -> np.ndarray:
        self.net.eval()
        with torch.inference_mode():
            answers = [self.net(rows).softmax(1) for rows in self.tensor(x).split(batch)]
            return torch.cat(answers).cpu().numpy()


class Compiled(Eager):
    def __init__(self, case: Case) -> None:
        super().__init__(case)
        mode = "reduce-overhead" if self.x.is_cuda else None
        self.loss = torch.compile(self.loss, mode=mode, dynamic=False)


class Captured(Eager):
    """The whole step, update included, as one CUDA graph. The first step captures it."""

    graph: torch.cuda.CUDAGraph | None = None

    def step(self, rows: Tensor, **drawn: Tensor) -> Tensor:
        inputs = {"rows": rows, **drawn}
        if self.graph is None:
            self._capture(inputs)
        for name, value in inputs.items():
            self.slots[name].copy_(value)
        self.graph.replay()
        return self.last_loss

    def _capture(self, inputs: dict[str, Tensor]) -> None:
        self.slots = {name: value.clone() for name, value in inputs.items()}
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(WARM_UP_STEPS):
                super().step(**self.slots)
        torch.cuda.current_stream().wait_stream(side)
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            self.last_loss = super().step(**self.slots)
