import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  resolve: { alias: { "@": "/src" } },
  build: {
    outDir: "../server/downriver_server/static",
    emptyOutDir: true,
    // The content security policy allows no font from a data: URL.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    rolldownOptions: {
      // React's own directives mean nothing to a bundler.
      checks: { moduleLevelDirective: false },
      output: {
        codeSplitting: { groups: [{ name: "react", test: /node_modules.react(-dom|-router)?\// }] },
      },
    },
    license: { fileName: "assets/licenses.md" },
  },
  server: { proxy: { "/api": { target: "http://127.0.0.1:5000", changeOrigin: false } } },
});
