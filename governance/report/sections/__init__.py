"""One presenter for each feature: what its section shows. None concludes."""
