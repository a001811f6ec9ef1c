"""Planning a video's tree and filling its Cards."""
