"""From recordings to windows: readers, resampling, filters and features."""
