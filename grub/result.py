"""How a run stands or ended."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Literal

from grub.algorithm import Algorithm

Status = Literal["certified", "budget", "running"]


@dataclass(frozen=True)
class Result:
    """The answer of a run.

    Attributes:
        arm: The recommended arm, by the user's label.
        pulls: The pulls made.
        status: `certified` if the stopping rule fired, `budget` if the pulls ran out first,
            and `running` before either. Only `certified` is a certificate.
        guarantee: `proved` if the stopping rule has a proof under the sampling used.
        diagnostics: Figures particular to the algorithm, such as the ρ that it chose.
    """

    arm: Hashable
    pulls: int
    status: Status
    guarantee: Literal["proved", "unproved"]
    diagnostics: Mapping[str, float | bool]

    @property
    def epsilon_refuted(self) -> bool:
        """Whether the rewards contradicted the given ε, so that the run went on without it."""
        return bool(self.diagnostics.get("epsilon_refuted", False))

    @classmethod
    def of(cls, algorithm: Algorithm, pulls: int) -> "Result":
        spent = pulls >= algorithm.settings.max_pulls(algorithm.graph.n_arms)
        status: Status = "certified" if algorithm.certified else "budget" if spent else "running"
        return cls(
            arm=algorithm.graph.nodes[algorithm.recommend()],
            pulls=pulls,
            status=status,
            guarantee="proved" if algorithm.proved else "unproved",
            diagnostics=algorithm.diagnostics(),
        )
