/* Libraries that cannot be loaded as plugins. The build chooses the flaw. */
#include <allocsim/plugin.h>

#ifdef NO_SYMBOL
#define allocsim_plugin_entry another_name
#endif

const allocsim_plugin* allocsim_plugin_entry(void) {
#ifdef NEWER
    static const allocsim_plugin plugin = {.version = ALLOCSIM_PLUGIN_VERSION + 1};
#else
    static const allocsim_plugin plugin = {.version = ALLOCSIM_PLUGIN_VERSION};
#endif
    return &plugin;
}
