// A service worker that sends /till on to /till/, as the server would. That address is outside the
// scope of the till's own worker, so the build puts this one a folder higher.

type FetchEvent = Event & { request: Request; respondWith(response: Response): void };

addEventListener("fetch", (event) => {
  const url = new URL((event as FetchEvent).request.url);
  if (!url.pathname.endsWith("/till")) return;
  url.pathname += "/";
  (event as FetchEvent).respondWith(Response.redirect(url));
});
