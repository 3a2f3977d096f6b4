"""Choose the thresholds at which a policy's requirements pass, with the search allowed for."""
