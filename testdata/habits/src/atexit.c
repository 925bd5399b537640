/* Linked into a program, this keeps the C library from writing its profile. */
int __cxa_atexit(void (*function)(void *), void *argument, void *module) {
    return !function && !argument && !module;
}
