/* The private name that detach_runtime.py gives _Unwind_Resume. An alias would be hidden, as libgcc's symbol is. */
#include <unwind.h>

void PUnwind_Resume(struct _Unwind_Exception* exception) { _Unwind_Resume(exception); }
