"""From the features as given to views of them, in which distances mean something."""
