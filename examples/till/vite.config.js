import { VitePWA } from "vite-plugin-pwa";

export default {
  // Most of the one chunk is Counterfoil's WebAssembly.
  build: { chunkSizeWarningLimit: 1000 },
  plugins: [
    VitePWA({
      registerType: "autoUpdate",
      manifest: {
        name: "Till",
        short_name: "Till",
        theme_color: "#0f6f57",
        background_color: "#ffffff",
        icons: [
          { src: "icon-192.png", sizes: "192x192", type: "image/png" },
          { src: "icon-512.png", sizes: "512x512", type: "image/png" },
          { src: "icon-512.png", sizes: "512x512", type: "image/png", purpose: "maskable" },
        ],
      },
      workbox: {
        // Head office's page, which you add next, must come from the server.
        navigateFallbackDenylist: [/^\/office/],
      },
    }),
  ],
};
