"""The published detections that the baselines and the audit are made from."""

from dataclasses import replace
from typing import NamedTuple

import caltech_eval as ce


class Detector(NamedTuple):
    name: str
    authors: str
    path: str  # a pattern, below public/
    origin: str = ""  # said beside its score, if the file is a third party's

    def load(self, public, truth):
        (path,) = public.glob(self.path)
        return replace(ce.load_detections(path, truth), name=self.name)


def in_folder(pattern, authors_of):
    return [Detector(name, authors, pattern.format(name)) for name, authors in authors_of.items()]


def third_party(repository, doubt=""):
    return f"the file is a third party's, from {repository}{doubt}"


CALTECH = [
    *in_folder(
        "caltech/res/{}",
        {
            "HOG": "Dalal and Triggs",
            "ACF-Caltech": "Dollár et al.",
            "ACF+SDt": "Park et al.",
            "CCF": "Yang et al.",
            "ACF++": "Ohn-Bar and Trivedi",
            "DeepParts": "Tian et al.",
            "CompACT-Deep": "Cai et al.",
            "MS-CNN": "Cai et al.",
            "SA-FastRCNN": "Li et al.",
            "RPN+BF": "Zhang et al.",
            "F-DNN": "Du et al.",
            "F-DNN+SS": "Du et al.",
            "SDS-RCNN": "Brazil et al.",
        },
    ),
    Detector(
        "VJ", "Viola and Jones", "caltech/res-more/VJ", third_party("chhshen/pedestrian-detection")
    ),
    Detector("Part-CNN", "Yun et al.", "caltech/res-more/dt-Part-CNN.mat"),
    Detector(
        "JointDeep",
        "Ouyang and Wang",
        "caltech/kit-3.0.0/dt-test-Test.mat",
        third_party("phoenixqm/OpenCV-learn", ", and is taken for JointDeep by its code and score"),
    ),
]
INRIA = [
    Detector("HOG", "Dalal and Triggs", "inria/data-INRIA/res/HOG", third_party("siddadd/HOGSim2")),
    Detector(
        "ACF", "Dollár et al.", "inria/AcfInriaDets.txt", third_party("assafmus/pdollar-toolbox")
    ),
    Detector("Part-CNN", "Yun et al.", "inria/dt-Part-CNN.mat"),
]
KAIST = [
    *in_folder(
        "kaist/{}_result.txt*",
        {
            "Fusion-RPN+BF": "König et al.",
            "IATDNN-IAMSS": "Guan et al.",
            "MSDS-RCNN": "Li et al.",
            "MBNet": "Zhou et al.",
            "MLPD": "Kim et al.",
            "probEn": "Chen et al.",
            "TFDet": "Zhang et al.",
        },
    ),
    Detector("CFR", "Zhang et al.", "kaist-more/CFR_*", third_party("sejong-rcv/INSANet")),
    Detector("DCMNet", "Xie et al.", "kaist-more/DCMNet_*", third_party("XueZ-phd/TFDet")),
    Detector("GAFF", "Zhang et al.", "kaist-more/GAFF_*", third_party("YinghuiXing/MS-DETR")),
    Detector("INSANet", "Lee et al.", "kaist-more/INSANet_*"),
    Detector("LG-FAPF", "Cao et al.", "kaist-more/LG-FAPF_*", third_party("XueZ-phd/TFDet")),
]
CITYPERSONS = [
    Detector("MGAN", "Pang et al.", "citypersons/mgan.json.gz"),
    Detector(
        "CSP",
        "Liu et al.",
        "citypersons-more/csp.json",
        third_party("vobecant/CSP_modified", ", and is taken for CSP by its name and scores"),
    ),
    Detector(
        "ALFNet", "Liu et al.", "citypersons/alfnet-normal.json", third_party("jasmeet12/ALFNet")
    ),
]
SCUT = [
    Detector("FRCN-modified", "Xu et al.", "scut/res/FRCN-modified"),
    Detector("MS-CNN", "Cai et al., run by Xu et al.", "scut/res/MSCNN"),
    Detector("YOLOv3", "Redmon and Farhadi, run by Xu et al.", "scut/res/yolov3"),
]
