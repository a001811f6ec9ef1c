def is_weak(moment, gathered, request):
    return False
