"""The head that regresses keypoints."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from face_io.labels.points import Points
from face_io.models.deploy import POINTS_BLOB, Outputs
from facecaffe.training.backbones.parts import NetSpec, Top, fully_connected, gaussian, our_layer
from facecaffe.training.recipes.nets import Feed, Goals, Nets


@dataclass(frozen=True)
class KeypointNets(Nets):
    """Nets with two outputs for each point, which the KeypointData layer feeds."""

    points: Points = Points(())  # noqa: RUF009 (it is frozen)
    complete_only: bool = False  # Whether training leaves out images that lack a point.

    data_layer = "KeypointData"

    def goals(self) -> Goals:
        return Goals(points=self.points.names)

    def data_tops(self) -> list[str]:
        return ["data", "label", "mask"]

    def data_options(self, feed: Feed, training: bool) -> dict[str, Any]:
        options: dict[str, Any] = {"points": self.points.names}
        if training and self.complete_only:
            options["complete_only"] = True
        return options

    def add_losses(self, net: NetSpec, feature: Top) -> None:
        self.add_outputs(net, self.with_dropout(net, feature))
        net.loss, net.rmse = our_layer(
            "MaskedEuclideanLoss",
            net[POINTS_BLOB],
            net.label,
            net.mask,
            options={"size": self.shape[1:]},
            ntop=2,
            # This makes the loss a mean over the outputs, to which the published rates belong.
            loss_weight=[1 / len(self.points.names), 0],
        )

    def add_outputs(self, net: NetSpec, feature: Top) -> Outputs:
        coordinates = 2 * len(self.points.names)
        name = self.fresh(POINTS_BLOB)
        net[POINTS_BLOB] = fully_connected(feature, coordinates, gaussian(0.01), name=name)
        return Outputs(points=self.points)
