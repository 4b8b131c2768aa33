"""Each preset in lean PyTorch, for square images: the yardsticks of compare_pytorch.py.

A model takes [batch, channels, side, side] in 0..1 to the preset's last stage, with its built-in
dictionary. All that depends on the side alone is worked out beforehand. What is fastest depends on
the device, so each function here gives a list of formulations.
"""

from . import cbcl, controls, mutch, serre, whitened

FORMULATIONS = {
    "standard": cbcl.models,
    "cbcl": cbcl.models,
    "serre2007": serre.grey,
    "serre2007-torch": serre.grey,
    "mutch2008-base": mutch.models,
    "mutch2008": mutch.models,
    "riesenhuber1999": serre.riesenhuber,
    "colour-so": serre.colour,
    "colour-do": serre.colour,
    "spatial": whitened.spatial,
    "multipath": whitened.multipath,
    "detector": whitened.detector,
    "gist": controls.gist,
    "gabor-jet": controls.gabor_jet,
    "gabor-pyramid": controls.gabor_pyramid,
}
