export { Api, configMap, pod, ownedBy } from './api.mjs';
export { assertAccessible, launch, newPage, screenshot, untilStatus } from './browser.mjs';
export { openDashboard, openTab, startServer, temporaryFolder } from './fixtures.mjs';
export { ROOT, STUCK_CLUSTER, Server, eventually } from './server.mjs';
