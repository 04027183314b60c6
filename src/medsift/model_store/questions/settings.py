"""How the topic and resource heads are trained."""

from typing import Annotated, Literal

import msgspec

_Count = Annotated[int, msgspec.Meta(ge=1)]
_Positive = Annotated[float, msgspec.Meta(gt=0)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class QuestionSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    method: Literal["blend", "paper"] = "blend"
    svm_cost: _Positive = 0.25

    # The blend: an n-gram SVM and a convolution.
    filters: _Count = 128
    dimensions: _Count = 48
    epochs: _Count = 12
    folds: Annotated[int, msgspec.Meta(ge=2)] = 3  # whose held-out scores set the calibration
    origin_weight: _Share = 0.2  # of a row whose label was inferred from its collection
    balance: _Share = 0.2  # 0 keeps the resources' natural shares, 1 treats them as equal

    # The resource paper.
    lda_topics: tuple[_Count, ...] = (20, 200)


PRESETS = {
    "default": QuestionSettings(),
    "paper": QuestionSettings(method="paper", svm_cost=0.1),
}
