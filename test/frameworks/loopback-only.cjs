// Preloaded into dev servers. Some ask a registry for their latest version, and have no setting to stop that.
const dns = process.getBuiltinModule('node:dns');
const { lookup } = dns;

dns.lookup = Object.assign(function (hostname, ...rest) {
  if (!hostname || /^(localhost|127\.[\d.]+|::1?|0\.0\.0\.0)$/.test(hostname)) return lookup(hostname, ...rest);
  const error = new Error(`getaddrinfo ENOTFOUND ${hostname}`);
  process.nextTick(rest.at(-1), Object.assign(error, { code: 'ENOTFOUND', syscall: 'getaddrinfo', hostname }));
}, lookup);
