"""Which class of the ground truth a name means."""

from collections import defaultdict

from caltech_eval.boxes import GroundTruth
from caltech_eval.boxes.classes import PERSON_NAMES, loose_name
from caltech_eval.errors import InputError
from caltech_eval.messages import listed


class ClassIndex:
    def __init__(self, truth: GroundTruth, exact_names: bool, where: str) -> None:
        self._classes = truth.class_list
        self._has_boxes = truth.boxes_per_class > 0
        self._where = where
        self._exact: dict[str, set[int]] = defaultdict(set)
        self._folded: dict[str, set[int]] = defaultdict(set)
        for spellings in (self._classes.names, self._classes.titles, self._classes.codes):
            for place, spelling in enumerate(spellings):
                self._exact[spelling].add(place)
                if not exact_names:
                    self._folded[loose_name(spelling)].add(place)
        people = set().union(*(self._folded.get(name, ()) for name in PERSON_NAMES))
        if len(people) == 1:
            self._folded |= dict.fromkeys(PERSON_NAMES, people)

    def title(self, name: str, class_id: int | None = None) -> str:
        """The ground truth's name for the class, or else the name as it is."""
        places = self._exact.get(name) or self._folded.get(loose_name(name))
        if not places:
            return name
        same_id = self._classes.place_of_id.get(class_id) if class_id is not None else None
        # Roboflow adds an empty category, which may have the name of a real one.
        annotated = sorted(place for place in places if self._has_boxes[place]) or [min(places)]
        if same_id in annotated:
            return self._classes.titles[same_id]
        if len(annotated) > 1:
            titles = listed(self._classes.titles[place] for place in annotated)
            raise InputError(
                f"{self._where} has the class {name!r}, which may be any of {titles} in the ground "
                "truth. Write those names, or the classes' ids."
            )
        return self._classes.titles[annotated[0]]
