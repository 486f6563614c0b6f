import { initSync, work } from "./module/safelab.js";

self.onmessage = ({ data: module, ports: [port] }) => {
  initSync({ module });
  work(port);
};
