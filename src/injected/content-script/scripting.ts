/** In a sandboxed frame no timer, listener or observer of ours runs either, and setting one logs an error in the page. */
export const runsScripts = !matchMedia('(scripting: none)').matches;
