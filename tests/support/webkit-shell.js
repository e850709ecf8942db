// A minimal WebKitGTK browser, run by gjs. It takes commands on stdin and answers on stdout, a
// line of JSON each. WebKit's own WebDriver would not do: it keeps IndexedDB in memory, refuses
// Blobs, and answers for no tab while one is busy.

import Gio from "gi://Gio";
import GLib from "gi://GLib";
import Gtk from "gi://Gtk?version=3.0";
import WebKit from "gi://WebKit2?version=4.1";

Gio._promisify(Gio.DataInputStream.prototype, "read_line_async", "read_line_finish_utf8");
Gio._promisify(WebKit.WebView.prototype, "call_async_javascript_function");
Gtk.init(null);

const [profile, quotaShare] = ARGV;
const storage = new WebKit.WebsiteDataManager({
  base_data_directory: `${profile}/data`,
  base_cache_directory: `${profile}/cache`,
  origin_storage_ratio: Number(quotaShare),
});
storage.set_network_proxy_settings(WebKit.NetworkProxyMode.NO_PROXY, null);
const context = new WebKit.WebContext({ website_data_manager: storage });
const views = [];

const evaluate = (view, expression) =>
  view.call_async_javascript_function(`return ${expression}`, -1, null, null, null, null);

/** Starts a navigation, and settles when the page has loaded. */
async function load(view, start) {
  await new Promise((resolve, reject) => {
    const failed = view.connect("load-failed", (_view, _event, url, error) =>
      reject(`${url}: ${error.message}`),
    );
    const changed = view.connect("load-changed", (_view, event) => {
      if (event !== WebKit.LoadEvent.FINISHED) return;
      view.disconnect(failed);
      view.disconnect(changed);
      resolve();
    });
    start();
  });
  // WebKit can report the end of a load before the page's module scripts have run.
  await evaluate(
    view,
    `document.readyState === "complete" || new Promise((done) => addEventListener("load", () => done()))`,
  );
}

const commands = {
  version: () =>
    `WebKitGTK/${WebKit.get_major_version()}.${WebKit.get_minor_version()}.${WebKit.get_micro_version()}`,
  newPage() {
    const view = new WebKit.WebView({ web_context: context });
    new Gtk.Window({ child: view, default_width: 800, default_height: 600 }).show_all();
    return views.push(view) - 1;
  },
  evaluate: async (view, expression) => (await evaluate(view, expression)).to_string(),
  navigate: (view, url) => load(view, () => view.load_uri(url)),
  reload: (view) => load(view, () => view.reload()),
  back: (view) => load(view, () => view.go_back()),
  close: (view) => view.get_toplevel().destroy(),
  crash: (view) => view.terminate_web_process(),
};

async function obey({ id, command, page, argument }) {
  try {
    print(JSON.stringify({ id, value: await commands[command](views[page], argument) }));
  } catch (error) {
    print(JSON.stringify({ id, error: String(error) }));
  }
}

async function readCommands() {
  const input = new Gio.DataInputStream({ base_stream: new Gio.UnixInputStream({ fd: 0 }) });
  for (;;) {
    const [line] = await input.read_line_async(GLib.PRIORITY_DEFAULT, null);
    if (line === null) return;
    obey(JSON.parse(line));
  }
}

readCommands()
  .catch(logError)
  .finally(() => Gtk.main_quit());
Gtk.main();
