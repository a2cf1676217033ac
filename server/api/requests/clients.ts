// How the server tells its own extension from any other editor.

/**
 * The extension adds this to its initialization options. It paints heat, shows listings and runs commands by itself.
 * Any other client gets all of that through standard requests.
 */
export const EXTENSION_OPTIONS = { isExtension: true } as const;
