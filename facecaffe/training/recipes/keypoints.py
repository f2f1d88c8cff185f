"""The head that regresses keypoints."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from face_io.errors import first_few
from face_io.labels.points import Points
from face_io.models.deploy import POINTS_BLOB, Outputs
from facecaffe.training.backbones.parts import NetSpec, Top, fully_connected, gaussian, our_layer
from facecaffe.training.recipes.nets import Nets, Source


@dataclass(frozen=True)
class KeypointNets(Nets):
    points: Points = Points(())  # noqa: RUF009 (it is frozen)
    complete_only: bool = False

    data_layer = "KeypointData"

    def data_tops(self) -> list[str]:
        return ["data", "label", "mask"]

    def data_options(self, source: Source, training: bool) -> dict[str, Any]:
        return {
            "points": self.points.names,
            "complete_only": (training and self.complete_only) or None,
        }

    def add_losses(self, net: NetSpec, feature: Top) -> None:
        self.add_outputs(net, self.dropped(net, feature))
        net.loss, net.rmse = our_layer(
            *("MaskedEuclideanLoss", net[POINTS_BLOB], net.label, net.mask),
            options={"size": self.shape[1:]},
            ntop=2,
            # This makes it the mean over the outputs, to which the published rates belong.
            loss_weight=[1 / len(self.points.names), 0],
        )

    def add_outputs(self, net: NetSpec, feature: Top) -> Outputs:
        count, name = 2 * len(self.points.names), self.fresh(POINTS_BLOB)
        net[POINTS_BLOB] = fully_connected(feature, count, gaussian(0.01), name=name)
        return Outputs(points=self.points)

    def describe(self) -> str:
        return f"Points: {first_few(self.points.names, 8)}"
