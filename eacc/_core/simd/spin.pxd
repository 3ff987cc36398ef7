cdef extern from "spin.h" nogil:
    void spin_lock(char *flag)
    void spin_unlock(char *flag)
