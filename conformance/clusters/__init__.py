"""The clusters that a run can use, behind one small interface."""
