"""The parts of the section `matrix`."""
