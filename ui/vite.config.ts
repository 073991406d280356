import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    // The content security policy allows no data: addresses.
    assetsInlineLimit: 0,
    // The page is read from the program itself, not from a network.
    chunkSizeWarningLimit: 2000,
  },
});
