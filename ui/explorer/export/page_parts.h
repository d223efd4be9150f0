// page.css, page.html and page.js, which ui/explorer/page.cmake builds in.
#ifndef EXPLORER_PAGE_PARTS_H
#define EXPLORER_PAGE_PARTS_H

extern const char page_css[], page_html[], page_js[];

#endif
